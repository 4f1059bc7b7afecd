// Eclipse Tahu's client and codec, driven by lines of JSON: `node tahu.mjs [port group node]`.
// Each command gets one line with its `answer`. What the client hears comes as lines with an `event`.
import { createInterface } from "node:readline";
import sparkplug from "sparkplug-client";
import payloads from "sparkplug-payload";
import schema from "sparkplug-payload/lib/sparkplugPayloadProto.js";

const codec = payloads.get("spBv1.0");
const { Payload } = schema.org.eclipse.tahu.protobuf;
// This release of Tahu has no names for the arrays of Sparkplug 3, so they go through its schema as bytes.
const ARRAYS = {
  Int8Array: [22, Int8Array], Int16Array: [23, Int16Array], Int32Array: [24, Int32Array],
  Int64Array: [25, BigInt64Array], UInt8Array: [26, Uint8Array], UInt16Array: [27, Uint16Array],
  UInt32Array: [28, Uint32Array], UInt64Array: [29, BigUint64Array], FloatArray: [30, Float32Array],
  DoubleArray: [31, Float64Array],
};

function asBytes(metric) {
  const name = metric.type === "Bytes" ? metric.holds : metric.type;
  if (!ARRAYS[name]) return metric;
  const numbers = name.includes("64") ? metric.value?.map(BigInt) : metric.value;
  return { ...metric, type: "Bytes", value: numbers ? Buffer.from(ARRAYS[name][1].from(numbers).buffer) : null };
}

function encode(payload) {
  const metrics = payload.metrics ?? [];
  const message = Payload.decode(codec.encodePayload({ ...payload, metrics: metrics.map(asBytes) }));
  metrics.forEach(({ name, type }, index) => {
    if (ARRAYS[type]) message.metrics[index].datatype = ARRAYS[type][0];
    if (!name) delete message.metrics[index].datatype; // As the specification advises for data.
  });
  return Buffer.from(Payload.encode(message).finish());
}

const say = (line) => console.log(JSON.stringify(line, (_, value) => value?.toNumber?.() ?? value));
const [port, groupId, edgeNode] = process.argv.slice(2);
let client, births;

function beBorn() {
  const { node, devices } = structuredClone(births);
  client.publishNodeBirth({ timestamp: Date.now(), metrics: node });
  for (const [name, metrics] of Object.entries(devices)) {
    client.publishDeviceBirth(name, { timestamp: Date.now(), metrics });
  }
}

function connect(onConnected) {
  const serverUrl = `tcp://127.0.0.1:${port}`;
  const login = { clientId: edgeNode, username: "", password: "" };
  client = sparkplug.newClient({ serverUrl, groupId, edgeNode, ...login, mqttOptions: { reconnectPeriod: 100 } });
  client.encodePayload = encode;
  client.on("birth", onConnected);
  client.on("message", (topic, payload) => say({ event: topic, payload }));
  client.on("ncmd", ({ metrics: [{ name, value }] }) => {
    say({ event: name });
    if (name === "Node Control/Rebirth" && value === true) beBorn();
  });
}

const commands = {
  encode: (payload) => encode(payload).toString("base64"),
  decode: (text) => codec.decodePayload(Buffer.from(text, "base64")),
  births: (given) => void (births = given),
  node: () => connect(() => (beBorn(), say({ event: "connected" }))),
  host: (filter) => connect(() => client.subscribeTopic(filter, { qos: 1 }, () => say({ event: "connected" }))),
  data: (device, metrics, options) => client.publishDeviceData(device, { timestamp: Date.now(), metrics }, options),
  publish: (topic, payload) => void client.client.publish(topic, encode(payload)),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...given] = JSON.parse(line);
  say({ answer: commands[command](...given) ?? null });
}
process.exit();
