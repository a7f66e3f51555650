"""Clients that stall are closed, and clients that are only busy are not."""

import json
import logging
import socket
import time

import pytest
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from tests.server.waiting import PATIENCE_S, wait_until

HEAD = b"POST /reset HTTP/1.1\r\nHost: localhost\r\n"
HALF_REQUESTS = {
    "nothing": b"",
    "half a head": HEAD,
    "half a body": HEAD + b"Content-Length: 100\r\n\r\n{",
    "half a chunk": HEAD + b"Transfer-Encoding: chunked\r\n\r\n10\r\n{",
    "half of a second request": b"GET /tasks HTTP/1.1\r\nHost: localhost\r\n\r\n" + HEAD,
}


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_S)


def read_to_the_end(connection):
    try:
        while connection.recv(2**16):
            pass
    except ConnectionResetError:
        pass


def complaints(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("sent", HALF_REQUESTS.values(), ids=HALF_REQUESTS)
def test_half_a_request_is_closed_at_the_idle_timeout(start, sent, caplog):
    server = start(idle_timeout_s=0.2)
    with connect(server) as connection:
        connection.sendall(sent)
        read_to_the_end(connection)
    server.stop()
    assert complaints(caplog) == []


def test_a_byte_now_and_then_does_not_keep_a_request_open(start):
    def drip(connection):
        connection.sendall(HEAD + b"Content-Length: 3000\r\n\r\n")
        for _ in range(2000):
            connection.sendall(b" ")
            time.sleep(0.02)

    with connect(start(idle_timeout_s=0.2)) as connection, pytest.raises(ConnectionError):
        drip(connection)


@pytest.mark.parametrize("sent", HALF_REQUESTS.values(), ids=HALF_REQUESTS)
def test_a_server_stops_quietly_with_half_a_request_open(start, sent, caplog):
    server = start()
    with connect(server) as connection:
        connection.sendall(sent)
        server.metadata()  # By now it has read that.
        server.stop()
        read_to_the_end(connection)
    assert complaints(caplog) == []


def test_a_client_that_answers_no_ping_keeps_its_episode(start, solution):
    server = start()
    server.uvicorn.config.ws_ping_interval = 0.01
    if server.uvicorn.config.ws_ping_timeout:  # so that a timeout, if there were one, would be met
        server.uvicorn.config.ws_ping_timeout = 0.01
    protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{server.port}/ws"))

    def exchange(message):
        protocol.data_to_send()  # The answers to pings are thrown away.
        protocol.send_text(json.dumps(message).encode())
        connection.sendall(b"".join(protocol.data_to_send()))
        return json.loads(await_frame(Opcode.TEXT).data)

    def await_frame(opcode):
        while True:
            protocol.receive_data(connection.recv(1) or pytest.fail("the server hung up"))
            for event in protocol.events_received():
                if isinstance(event, Frame) and event.opcode is opcode:
                    return event

    with connect(server) as connection:
        protocol.send_request(protocol.connect())
        connection.sendall(b"".join(protocol.data_to_send()))
        await_frame(Opcode.PING)
        exchange({"type": "reset"})
        time.sleep(0.2)
        assert exchange({"type": "step", "data": solution[0]})["data"]["observation"]["step"] == 1
    wait_until(lambda: server.metadata()["sessions"]["playing"] == 0)
