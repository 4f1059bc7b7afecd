"""Whether the cloud answers, and takes the gateway's token."""

import httpx

from brinell.messages.desired import PROTOCOL, read_desired
from brinell_edge.config import Cloud
from brinell_edge.survey.report import Line
from brinell_edge.uplink.follower import CLOUD_TOO_OLD
from brinell_edge.uplink.link import open_client


def ask_cloud(cloud: Cloud, seconds: float) -> Line:
    """It only reads: asked with no revision, the cloud does not take the gateway to have followed one."""
    subject = f"Cloud {cloud.url}"
    try:
        with open_client(cloud) as client:
            answer = client.get("/gateways/self/desired", params={"protocol": PROTOCOL}, timeout=seconds)
        if answer.status_code in (401, 403):
            return Line("broken", subject, "it refuses the token")
        if answer.status_code != 200:
            return Line("broken", subject, f"it answers {answer.status_code} {answer.reason_phrase}")
        desired = read_desired(answer.content)[0]
    except (httpx.HTTPError, OSError) as error:
        return Line("missing", subject, f"cannot reach it: {str(error) or type(error).__name__}")
    except ValueError, LookupError:
        return Line("broken", subject, "its answer is not Brinell's")
    if desired.protocol < PROTOCOL:
        return Line("broken", subject, CLOUD_TOO_OLD)
    return Line("ok", subject, f"it takes the token, and has {len(desired.points)} point(s) for this gateway")
