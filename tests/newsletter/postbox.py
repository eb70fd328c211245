"""A real SMTP server on loopback, which keeps what it accepts."""

import asyncio
import email
import email.policy
from contextlib import contextmanager

import django
from aiosmtpd.controller import Controller

from tests.services import free_port

HANG_UP, STALL, LEAVE = "hang up", "stall", "leave"


def mail_settings(port, with_mailers=django.VERSION >= (6, 1)):
    backend = "django.core.mail.backends.smtp.EmailBackend"
    if with_mailers:
        return {"MAILERS": {"default": {"BACKEND": backend, "OPTIONS": {"host": "127.0.0.1", "port": port}}}}
    return {"EMAIL_BACKEND": backend, "EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": port}


class Postbox:
    def __init__(self, port):
        self.port, self.settings = port, mail_settings(port)
        self.recipients, self.raw, self.peers = [], [], []
        self.at_rcpt, self.at_data = {}, {}  # an address: the answer to it
        self.after = {}  # how many letters have come: HANG_UP or STALL in place of the last answer, or LEAVE after it
        self.most_on_a_connection = None

    @property
    def messages(self):
        return [email.message_from_bytes(raw, policy=email.policy.default) for raw in self.raw]

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.peers.count(session.peer) == self.most_on_a_connection:
            return "421 Too many messages"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.at_rcpt:
            envelope.rcpt_tos.append(address)
        return self.at_rcpt.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if answer := self.at_data.get(envelope.rcpt_tos[0]):
            return answer
        self.raw.append(envelope.content)
        self.peers.append(session.peer)
        self.recipients += envelope.rcpt_tos
        trouble = self.after.get(len(self.raw))
        if trouble == HANG_UP:
            server.transport.close()
        elif trouble == LEAVE:
            asyncio.get_running_loop().call_soon(server.transport.close)
        elif trouble == STALL:
            await asyncio.Event().wait()
        return "250 OK"


@contextmanager
def postbox():
    box = Postbox(free_port())
    controller = Controller(box, "127.0.0.1", box.port, server_hostname="postbox", ready_timeout=60)
    controller.start()
    try:
        yield box
    finally:
        controller.stop()
