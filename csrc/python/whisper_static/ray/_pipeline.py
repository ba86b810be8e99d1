"""The Ray Data pipeline: one reader on the driver's machine streams shards to a pool of engines."""

import math
import pickle
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import ray
import ray.data

from ._cluster import Layout, lay_out, machines
from ._engine import Engine
from ._folder import Result
from ._shards import Plan
from ._work import Work

# A row is one pickled shard or result, and a block is one row.
Row = dict[str, bytes]

_USUAL_BATCH_SIZE = 32
# Of a shard whose worker dies. Without a limit, a clip that kills its worker would hold the run for ever. A lost
# machine uses up one every few seconds until Ray notices.
_RETRIES = 30
_LEAST_BUFFER_BYTES = 64_000_000


class _Decoder:
    def __init__(self, work: Work, max_length: int | None) -> None:
        self._engine = Engine(work, max_length)

    def __call__(self, row: Row) -> Row:
        return {"result": pickle.dumps(self._engine.decode(pickle.loads(row["shard"])))}


def _read(batch: dict[str, Any]) -> Iterator[dict[str, list[bytes]]]:
    plan: Plan = pickle.loads(batch["plan"][0])
    for shard in plan.read_unfinished():
        yield {"shard": [pickle.dumps(shard)]}


def _describe(work: Work, max_length: int | None, languages: set[str]) -> str:
    engine = Engine(work, max_length)
    with engine.model:
        engine.check(languages)
        return engine.model.description


def _within(work: Work, layout: Layout) -> Work:
    return replace(
        work, loading=work.loading | {"threads": layout.threads} | ({} if layout.gpus else {"device": "cpu"})
    )


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Ray's errors hold a worker's whole traceback."""
    try:
        yield
    except ray.exceptions.RayActorError as error:
        last = str(error).strip().splitlines()[-1]
        raise RuntimeError(f"an engine could not start, or keeps dying, as from too little memory: {last}") from None
    except ray.exceptions.RayError as error:
        cause: BaseException = error
        while inner := getattr(cause, "cause", None) or cause.__cause__:
            cause = inner
        lines = str(cause).strip().splitlines() or [type(cause).__name__]
        raise RuntimeError(lines[-1] if isinstance(cause, ray.exceptions.RayError) else str(cause)) from None


def try_out(work: Work, plan: Plan) -> tuple[Layout, str]:
    """Loads the model once and checks the options, so that a mistake shows before all the engines start."""
    layout = lay_out(machines(), work.loading["device"], work.actors, work.loading.get("threads"))
    task = ray.remote(_describe).options(num_cpus=layout.threads, num_gpus=layout.gpus)
    with _plain_errors():
        description: str = ray.get(task.remote(_within(work, layout), plan.max_length, plan.languages))
    if layout.gpus and description.startswith("cpu"):  # a build without CUDA
        layout = lay_out(machines(), "cpu", work.actors, work.loading.get("threads"))
    return replace(layout, actors=min(layout.actors, plan.unfinished)), description


def decode(work: Work, plan: Plan, layout: Layout) -> Generator[Result, None, None]:
    """Gives each unfinished shard's result as soon as it is ready."""
    # Enough shards to fill an engine twice, and one that takes over as they end; but no more than its share.
    slots = work.loading.get("batch_size") or _USUAL_BATCH_SIZE
    at_once = min(math.ceil(2 * slots / plan.shard_size) + 1, math.ceil(plan.unfinished / layout.actors))

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.target_max_block_size = 1
    context.execution_no_progress_timeout_s = -1  # a shard of long recordings takes hours
    # Otherwise the reader runs ahead until the whole cluster's object store is full.
    buffer = max(8 * layout.actors * at_once * plan.shard_bytes, _LEAST_BUFFER_BYTES)
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(object_store_memory=buffer)

    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    shards = ray.data.from_items([{"plan": pickle.dumps(plan)}]).map_batches(
        _read, batch_size=None, num_cpus=0, label_selector=here
    )
    warnings.filterwarnings("ignore", ".*ray_remote_args")  # nothing else can limit the retries yet
    results = shards.map(
        _Decoder,
        fn_constructor_args=(_within(work, layout), plan.max_length),
        compute=ray.data.ActorPoolStrategy(
            size=layout.actors,
            max_concurrent_calls_per_actor=at_once,
            max_tasks_in_flight_per_actor=at_once,
            enable_true_multi_threading=True,
        ),
        num_cpus=layout.threads,
        num_gpus=layout.gpus,
        max_task_retries=_RETRIES,
    )
    with _plain_errors():
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
            yield from map(pickle.loads, batch["result"])
