import os
import socket
from functools import partial

import pandas as pd
import pytest
from threadpoolctl import threadpool_info

from eegauth_lib import InputError, make_authenticator, run_study
from eegauth_lib._utils import cache
from eegauth_lib._utils.parallel import Workers, open_workers
from eegauth_lib._utils.threads import thread_budget

pytestmark = pytest.mark.usefixtures("empty_cache")


def scores(source, seed=0, **where):
    """Each call computes its own features."""
    cache.clear()
    models = {name: make_authenticator(name, epochs=2) for name in ("vubm", "cnn")}
    return run_study(source, models, seed=seed, resamples=10, **where).scores


@pytest.fixture(scope="module")
def local_scores(small_folder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEGAUTH_CACHE", str(tmp_path_factory.mktemp("cache")))
        return scores(small_folder, jobs=1)


def loopback_cluster(**options):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    return distributed.LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 2, "memory_limit": None}
    with loopback_cluster(**options) as cluster:
        yield cluster


def test_the_seed_decides_the_scores_and_the_number_of_jobs_does_not(small_folder, local_scores):
    pd.testing.assert_frame_equal(scores(small_folder, jobs=2), local_scores, check_exact=True)
    assert not scores(small_folder, seed=1, jobs=1)["score"].equals(local_scores["score"])


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_task_has_one_thread_and_the_caller_gets_its_own_back(jobs, monkeypatch):
    import torch

    def threads():
        pools = [pool["num_threads"] for pool in threadpool_info()]
        return {*pools, torch.get_num_threads(), thread_budget()}

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert list(Workers(jobs).run([threads] * 2)) == [{1}, {1}]
        assert (torch.get_num_threads(), os.environ["OMP_NUM_THREADS"]) == (2, "2")
    finally:
        torch.set_num_threads(before)


def test_small_work_starts_no_worker_unless_asked():
    assert set(Workers().run([os.getpid] * 3, prefer_here=True)) == {os.getpid()}
    assert os.getpid() not in set(Workers(2).run([os.getpid] * 3, prefer_here=True))


def test_a_cluster_that_loses_a_worker_gives_the_same_scores(
    small_folder, local_scores, cluster, monkeypatch, tmp_path
):
    from eegauth_lib.study import scoring

    def crash_once(fit, *arguments):
        if fit.fold.fold == 2 and not (tmp_path / "crashed").exists():
            (tmp_path / "crashed").touch()
            os._exit(1)
        return scoring.score_fold(fit, *arguments)

    monkeypatch.setattr(scoring, "score_fold", crash_once)
    remote = scores(small_folder, scheduler=cluster.scheduler_address)
    assert (tmp_path / "crashed").exists()
    pd.testing.assert_frame_equal(remote, local_scores, check_exact=True)


def test_an_error_on_a_worker_reaches_the_user(cluster):
    with (
        open_workers(scheduler=cluster.scheduler_address) as workers,
        pytest.raises(InputError, match="no model 'vbum'"),
    ):
        list(workers.run([partial(make_authenticator, "vbum")]))


def test_a_task_that_kills_its_local_worker_ends_with_advice():
    with pytest.raises(ChildProcessError, match="memory"):
        list(Workers(2).run([partial(os._exit, 1)]))


def test_a_single_worker_does_the_work_and_a_task_that_kills_it_ends_the_run():
    options = {"n_workers": 1, "threads_per_worker": 1, "scheduler_kwargs": {"allowed_failures": 0}}
    with loopback_cluster(**options) as alone, open_workers(1, alone.scheduler_address) as workers:
        assert os.getpid() not in list(workers.run([os.getpid] * 3, prefer_here=True))
        with pytest.raises(ChildProcessError, match="memory"):
            list(workers.run([partial(os._exit, 1)]))


def test_a_scheduler_without_workers_is_named(monkeypatch):
    with loopback_cluster(n_workers=0) as empty:
        monkeypatch.setattr("eegauth_lib._utils.parallel.CONNECT_SECONDS", 2)
        with pytest.raises(InputError, match="has no worker"):
            run_study("simulated", scheduler=empty.scheduler_address)


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("eegauth_lib._utils.parallel.code_digest", lambda path: "edited")
    with pytest.raises(InputError, match="lack this version of eegauth"):
        run_study("simulated", scheduler=cluster.scheduler_address)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed", reason="needs the dask extra")
    monkeypatch.setattr("eegauth_lib._utils.parallel.CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            run_study("simulated", scheduler=address)
