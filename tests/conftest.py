import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # for this process; sandboxes start from an empty environment
os.environ.setdefault("HEURFORGE_TOLERATED_LOAD", "1")  # tests share cores, so a run that lost its core still counts

# Tests that compile kernels, need Docker, a browser or a cluster, read the public data, or start many processes.
# Each entry is the beginning of a test's id. A test can also mark itself with `pytest.mark.slow`.
SLOW = (
    "tests/agents/dyca/test_offline_operators.py::test_constructions_cope",
    "tests/agents/dyca/test_offline_operators.py::test_every_variant",
    "tests/agents/dyca/test_offline_operators.py::test_the_tsp_seed",
    "tests/agents/dyca/test_runs.py",
    "tests/agents/test_dash.py",
    "tests/cli/test_chat.py::test_the_repl",
    "tests/cli/test_check.py",
    "tests/cli/test_commands.py",
    "tests/daemon/test_budgets.py::test_a_spent_budget",
    "tests/daemon/test_budgets.py::test_time_adds_up",
    "tests/daemon/test_cluster_run.py",
    "tests/daemon/test_endpoint_faults.py",
    "tests/daemon/test_life_cycle.py",
    "tests/daemon/test_outages.py",
    "tests/daemon/test_own_instances.py",
    "tests/daemon/test_own_problem.py",
    "tests/evaluation/test_behaviour.py::test_real_heuristics",
    "tests/library/test_export.py::test_a_shipped_library",
    "tests/library/test_export.py::test_an_export_of_a_moved_run",
    "tests/library/test_export.py::test_every_export",
    "tests/llm/test_model_written.py",
    "tests/problems/own/test_definition.py::test_a_faulty_checker",
    "tests/problems/test_lander.py::test_the_seed_lands",
    "tests/problems/test_public_data.py",
    "tests/sandbox/test_cluster.py",
    "tests/sandbox/test_conformance.py",
    "tests/solvers/test_bpp_",
    "tests/solvers/test_cvrp_",
    "tests/solvers/test_geometry.py",
    "tests/solvers/test_mkp_",
    "tests/solvers/test_tsp_",
    "tests/web/dashboard/test_browser.py",
)
# The cheapest tests of those files, so that the quick half still runs each strategy, the commands and a sandbox.
QUICK_EXCEPTIONS = (
    "tests/agents/dyca/test_runs.py::test_a_candidate_that_fails_one_instance",
    "tests/agents/test_dash.py::test_a_repair_can_succeed",
    "tests/agents/test_dash.py::test_sampling_always_starts",
    "tests/cli/test_check.py::test_what_init_writes",
    "tests/cli/test_commands.py::test_retrieve_and_solve_agree",
    "tests/cli/test_commands.py::test_status_counts",
    "tests/daemon/test_own_instances.py::test_all_bad_files",
    "tests/daemon/test_own_instances.py::test_each_split",
    "tests/daemon/test_own_problem.py::test_an_infeasible_seed",
    "tests/sandbox/test_conformance.py::test_a_fault_of_the_sandbox",
    "tests/sandbox/test_conformance.py::test_model_written_code",
)


def pytest_itemcollected(item):
    if item.nodeid.startswith(SLOW) and not item.nodeid.startswith(QUICK_EXCEPTIONS):
        item.add_marker("slow")
