import threading

import pytest

from apps.concepts import analyses


def test_a_third_analysis_at_once_is_refused(monkeypatch):
    entered, release = threading.Barrier(3), threading.Event()
    monkeypatch.setattr(analyses, "_in_child", lambda *request: (entered.wait(5), release.wait(5), b"1")[2])
    threads = [threading.Thread(target=analyses.call, args=["topics", number]) for number in range(2)]
    for thread in threads:
        thread.start()
    entered.wait(5)
    with pytest.raises(analyses.Busy):
        analyses.call("topics", 2)
    release.set()
    for thread in threads:
        thread.join()


@pytest.mark.slow
def test_a_child_that_fails_gives_an_error_and_the_next_call_works():
    with pytest.raises(analyses.Busy, match="failed"):
        analyses.call("no such function")
    assert analyses.call("topics", [], 3) == []
