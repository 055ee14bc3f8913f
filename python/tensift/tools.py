"""Serves the functions of `extract` and `reduce`, in tensift's own interpreter."""

from .channel import Channel, RefusalError, call_function


def main() -> None:
    channel = Channel()
    for request in channel.requests:
        try:
            channel.send(call_function(request))
        except RefusalError as error:
            channel.send({"refusal": str(error)})
