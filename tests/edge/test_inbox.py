"""From the broker's socket to the thread that decodes."""

import threading
from collections import Counter
from itertools import groupby

from paho.mqtt.client import MQTTMessage
from paho.mqtt.publish import multiple

from brinell_cloud.demo.stack import free_port
from brinell_edge.config import Mqtt
from brinell_edge.sources import inbox
from brinell_edge.sources.broker import Subscription, new_client
from brinell_edge.sources.inbox import Arrival, Inbox

from servers import eventually, program, serving


def test_gathered_messages_are_all_handed_on_in_order_even_after_one_that_fails(caplog):
    broker, listening, heard = Mqtt(host="127.0.0.1", port=free_port()), threading.Event(), []

    def take(message, _connection):
        heard.append(int(message.payload))
        if heard[-1] == 100:
            raise ValueError

    with serving([program("mosquitto"), "-p", str(broker.port)], broker.port):
        Subscription(client := new_client(broker), broker, ["t"], listening.set, take).start()
        assert listening.wait(10)
        multiple([("t", number, int(number % 50 == 49)) for number in range(620)], broker.host, broker.port)
        eventually(lambda: len(heard) >= 620, 10)
        client.disconnect()
        client.loop_stop()
    assert heard == list(range(620))
    assert caplog.text.count("Could not take a message") == 1


def test_a_lasting_overload_sheds_runs_of_messages_so_that_whole_spans_get_through(monkeypatch):
    arrivals = [Arrival(MQTTMessage(), number, None) for number in range(1000)]
    monkeypatch.setattr(inbox, "MAX_BYTES", 40 * arrivals[0].size)
    box, taken = Inbox(counters := Counter()), []
    for number, arrival in enumerate(arrivals):
        box.put(arrival)
        if number % 4:
            taken.append(box.get(0).time)
    runs = [len(list(run)) for _, run in groupby(number - place for place, number in enumerate(taken))]
    assert counters["shed_messages"] > 200 and min(runs[:-1]) > 50
