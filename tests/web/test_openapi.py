"""schemathesis, against the description that the server itself gives."""

import subprocess
import sys

from stream_er.web.routes import ROUTES

CHECKS = (
    "not_a_server_error,status_code_conformance,"
    "content_type_conformance,response_schema_conformance"
)


def test_no_request_finds_a_server_error_or_an_undescribed_answer(api, tmp_path):
    # Some real names, or nearly every request would end at "there is no such record".
    (tmp_path / "schemathesis.toml").write_text(f"""
        [dictionaries]
        keys = {{ values = ["crm/q1", "crm/q2", "crm/m1", "crm/z1"] }}
        ids = {{ values = ["q3", "m2", "{api.entity_of("crm/q1")}", "{api.entity_of("crm/z1")}"] }}
        sources = {{ values = ["crm"] }}
        [parameters]
        "query.a" = {{ dictionary = "keys", probability = 0.7 }}
        "query.b" = {{ dictionary = "keys", probability = 0.7 }}
        "path.id" = {{ dictionary = "ids", probability = 0.6 }}
        "path.source" = {{ dictionary = "sources", probability = 0.6 }}
    """)
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"),
            *(f"--checks={CHECKS}", "--phases=coverage,fuzzing", "--max-examples=40", "--seed=1"),
            *("--suppress-health-check=all", "--request-timeout=120", "--no-color"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"Tested: {sum(route.shape is not None for route in ROUTES) + 3}" in run.stdout
