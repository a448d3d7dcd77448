.PHONY: demo-kafka faults

demo-kafka: $(VENV)/.installed
	PATH="$(abspath $(BIN)):$$PATH" scripts/demo_kafka.sh

faults: $(VENV)/.installed
	$(BIN)/python scripts/faults.py
