import asyncio

import pytest

from incident_env.server.idleness import idle_timeout


def test_time_runs_from_the_last_restart_and_not_during_a_pause(monkeypatch):
    now_s, reached_s = 0, []

    async def spend(seconds):
        nonlocal now_s
        now_s += seconds
        for _ in range(5):  # turns of the loop, for a timer that is due to take effect
            await asyncio.sleep(0)
        reached_s.append(now_s)

    async def converse():
        monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: now_s)
        async with idle_timeout(10) as idle:
            for _ in range(2):
                await spend(9)
                idle.restart()
            idle.pause()
            await spend(100)
            idle.restart()
            await spend(9)
            await spend(2)

    with pytest.raises(TimeoutError):
        asyncio.run(converse())
    assert reached_s == [9, 18, 118, 127]
