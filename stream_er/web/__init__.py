"""The HTTP API, the page and the report. Each host supplies a `backend.Backend`."""
