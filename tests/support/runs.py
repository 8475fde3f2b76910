"""Short ways to run an agent through the engine, and to wait for what a test expects."""

import asyncio

from sidecar import Request

AUTH = """
#- auth.py
import hashlib


def hash_password(password):
    \"\"\"Hashes a password for storage.\"\"\"
    «return hashlib.sha256(password.encode()).hexdigest()»


def login(user, password):
    return user.secret == hash_password(password)
#- app.py
from auth import login


def handle(request):
    return login(request.user, request.password)
"""


async def run(engine, agent="explore", task="How are passwords hashed?", **fields):
    return await engine.run(Request(agent=agent, task=task, **fields))


async def spawn(engine, agent="explore", task="How are passwords hashed?", **fields):
    return await engine.spawn(Request(agent=agent, task=task, **fields))


async def until(condition, timeout=60):
    async with asyncio.timeout(timeout):
        while not condition():
            await asyncio.sleep(0.005)


def result_of(request, at=0):
    return request.results[at]["content"]
