.PHONY: bench

bench: all
	@tools/install-packages bench page
	python3 -B bench/reading.py $(BUILD)/perfline $(BUILD)/bench
	$(PYTHON) -B bench/scale.py $(BUILD)/perfline $(BUILD)/bench
	python3 -B bench/pieces.py $(BUILD)/perfline $(BUILD)/bench
	python3 -B bench/page.py $(BUILD)/perfline $(BUILD)/bench
	python3 -B bench/hangs.py $(BUILD)/perfline $(BUILD)/bench
