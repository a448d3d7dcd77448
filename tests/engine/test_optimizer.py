import random
import tomllib

import numpy as np
import pytest
from click.testing import CliRunner
from engine_helpers import groups, resolver_with, together
from file_helpers import made_up_people, true_groups

from stream_er import Resolver
from stream_er.cli.main import main
from stream_er.sampler.compression import NODES_KEPT
from stream_er.sampler.scorer import COMPRESS, EARLY_STOP, FULL

ADA = {"first_name": "Ada", "last_name": "Quillfeather", "born": "1970-03-14", "zip": "01234"}


def sightings(count):
    return [ADA | {"street": f"{n} Sample Road", "email": "ada@example.com"} for n in range(count)]


def gains(resolver, plan, model=None):
    """What each record gains where it is, and how many members were not visited."""
    engine, sampler = resolver.engine, resolver.engine.sampler
    sampler.optimizer.policy = sampler.optimizer.policy._replace(plan=plan)
    sampler.take_work()
    found = sampler.outlooks(engine.held, model or engine.model, engine.records.numbers())
    return found.outlooks["own"], sampler.take_work()["comparisons_saved"]


def test_run_length_compression_gives_exactly_the_full_score():
    with resolver_with(sightings(6) * 40) as resolver:
        nodes = resolver.engine.sampler.state.nodes[:240]
        assert len(groups(resolver)) == 1
        assert len({*nodes["under"]}) == 6
        (full, _), (compressed, saved) = gains(resolver, FULL), gains(resolver, COMPRESS)
    assert saved > 200 * 200
    assert np.allclose(full, compressed, rtol=1e-6)


@pytest.mark.parametrize("confidence", [0.9, 0.99])
def test_early_stopping_disagrees_no_more_than_its_confidence_allows(confidence):
    chance, rows = random.Random(0), sightings(600)
    for row in rows:  # members that differ, so that a sample can mislead
        row["born"] = chance.choice(["1970-03-14", "1970-03-15", "1970-08-14", ""])
        row["street"] = chance.choice([row["street"], f"{chance.randrange(999)} Other Lane"])
    # Without strangers every value of hers would be everybody's, and no evidence.
    with resolver_with(
        rows + made_up_people(300), optimizer={"confidence": confidence}
    ) as resolver:
        model, wrong, decided, saved, close = resolver.engine.model, 0, 0, 0, 0
        for doubt in range(40):  # the prior falls until every gain has crossed zero
            harsher = model._replace(priors=model.priors - np.float32(doubt))
            full, _ = gains(resolver, FULL, harsher)
            stopped, skipped = gains(resolver, EARLY_STOP, harsher)
            full, stopped = full[: len(rows)], stopped[: len(rows)]
            if 0.1 < (full > 0).mean() < 0.9:
                wrong, decided = wrong + ((full > 0) != (stopped > 0)).sum(), decided + len(full)
                saved, close = saved + skipped, close + 1
    assert close and saved > 50 * decided
    assert wrong / decided <= 1 - confidence


def test_a_fixed_proportion_scores_that_share():
    with resolver_with(sightings(200), optimizer={"proportion": 0.25}) as resolver:
        _, saved = gains(resolver, EARLY_STOP)
    assert saved / (200 * 199) == pytest.approx(0.75, abs=0.05)


def a_folded_record(resolver):
    under = resolver.engine.sampler.state.nodes["under"][: len(resolver)]
    assert len({*under}) <= NODES_KEPT
    return int(np.flatnonzero(under != np.arange(len(under)))[-1])


@pytest.mark.parametrize("how", ["judgement", "update"])
def test_a_wrongly_compressed_record_gets_out(how):
    with resolver_with(sightings(300)) as resolver:
        folded = a_folded_record(resolver)
        if how == "judgement":
            resolver.feedback(f"default/{folded}", "default/0", same=False)
        else:
            resolver.add(made_up_people(1)[0] | {"id": str(folded)})
        assert sorted(map(len, groups(resolver))) == [1, 299]
        assert not together(resolver, folded, 0)


def test_new_evidence_takes_a_record_out_of_its_node():
    vague = {"last_name": "Quillfeather", "zip": "01234", "email": "ada@example.com"}
    vague |= {"phone": "+1 202 555 0142", "ssn": "900-12-3456", "passport": "X1234567"}
    with resolver_with(sightings(100)) as resolver:
        resolver.add(vague | {"id": "100"})
        assert a_folded_record(resolver) == 100
        brother = vague | {"first_name": "Boris", "born": "1985-11-02", "email": ""}
        resolver.add([brother | {"id": f"b{n}", "street": f"{n} Far Lane"} for n in range(2)])
        resolver.settle()
        assert together(resolver, 100, "b0", "b1")
        assert not together(resolver, 100, 0)


@pytest.mark.parametrize("plan", ["auto", "full", "early-stop", "compress"])
def test_every_plan_finds_the_same_entities(plan):
    people = made_up_people(40)
    with resolver_with(sightings(400) + people, optimizer={"plan": plan}) as resolver:
        assert groups(resolver) == {
            *map(frozenset, true_groups(people)),
            frozenset(map(str, range(400))),
        }
        work = resolver.summary()["work"]
    assert (work["comparisons_saved"] > 0) == (plan != "full")


def test_the_baseline_finds_a_large_entity_by_uniform_proposals():
    with resolver_with(sightings(30), optimizer={"plan": "baseline"}) as resolver:
        assert len(groups(resolver)) == 1


def test_what_the_optimizer_learns_is_stored(tmp_path):
    with resolver_with() as untaught:
        prior = untaught.engine.sampler.optimizer.policy.weights
    with resolver_with(sightings(400), tmp_path) as resolver:
        learned = resolver.engine.sampler.optimizer.policy.weights
    with resolver_with(state=tmp_path) as resolver:
        assert np.allclose(resolver.engine.sampler.optimizer.policy.weights, learned)
    assert not np.allclose(prior, learned)


def test_calibration_prints_settings():
    costs = tomllib.loads(CliRunner().invoke(main, ["calibrate"]).stdout)
    with resolver_with(**costs) as resolver:
        assert resolver.settings.optimizer.draw_cost == costs["optimizer"]["draw_cost"] > 0


def test_reopening_a_compressed_entity_does_not_write_it_again(tmp_path):
    resolver_with(sightings(300), tmp_path).close()
    with Resolver(tmp_path) as resolver:
        changes = resolver.add(made_up_people(1)[0])
        assert len(changes.outcome.stored) == 1
