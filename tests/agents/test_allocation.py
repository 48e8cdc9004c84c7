from collections import Counter

import numpy as np

from heurforge.agents.dash import allocation
from heurforge.agents.dash.layers import LAYERS
from heurforge.agents.selection.standings import Challenger, Standings
from heurforge.store.candidates import Candidate, Outcome


def turns(gains, count):
    latest = []
    for number in range(count):
        usual = {kind.name: kind.usual_gain for kind in LAYERS}
        agent = allocation.most_due(usual, [c.agent for c in latest], latest)[0]
        outcome = Outcome("rejected", "", [], {"gain": gains.get(agent, 0.0)})
        latest.insert(0, Candidate(number, None, agent, None, None, "", [], outcome, 0, 0))
    return Counter(candidate.agent for candidate in latest)


def test_replies_go_to_the_agent_that_gains_and_every_agent_gets_some():
    mechanisms, schedules = turns({"discoverer": 0.1}, 40), turns({"compressor": 0.2}, 40)
    assert mechanisms["discoverer"] >= 30 and len(mechanisms) == 4
    assert schedules["compressor"] > schedules["discoverer"] and len(schedules) == 4


def test_a_near_miss_that_leads_is_the_likeliest_parent_and_a_far_one_is_none():
    misses = [Challenger(solver=name, merit=merit, figures="x") for name, merit in (("near", 0.1), ("far", -0.5))]
    rng = np.random.default_rng(0)
    first = Counter(allocation.parents("best", Standings(challengers=misses), rng)[0] for _ in range(200))
    assert first["near"] > first["best"] > first["far"] == 0
