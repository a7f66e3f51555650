# Every target builds .venv for itself, from any Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

# make run MODEL=PROVIDER/NAME plays with a language model; ARGS holds any other flags of `eval`.
PLAYER := $(if $(MODEL),--model '$(MODEL)',--agent runbook)
# A weak model may play no episode that is worth exporting. `export` says so, and the run has not failed.
OR_NOTHING := $(if $(MODEL),|| true)

TOOLS := .venv/.installed-tools .venv/openenv/.installed .venv/verifiers/.installed .venv/adapters/.installed .venv/kubernetes/bin/kubectl .venv/prometheus/usr/bin/prometheus
TOOLS += .venv/alertmanager/usr/bin/prometheus-alertmanager .venv/monitoring/bin/logcli
TOOLS += .venv/holmes/.installed .venv/terminal-clients/bin/k9s

.PHONY: run test kernels lint integration lanes benchmarks

run: .venv/.installed
	$(BIN)/incident-env eval --suite classic $(PLAYER) $(ARGS)
	$(BIN)/incident-env export sft_data/trajectories.jsonl --format chat --min-score 0.9 --out sft_data/sft.jsonl $(OR_NOTHING)

# One core lints while the other compiles the simulator.
test: .venv/.installed-dev
	$(MAKE) --jobs 2 --no-print-directory lint kernels
	$(BIN)/pytest -q -n 2

kernels: .venv/.installed-dev
	$(BIN)/python -c 'from incident_env.server.warmup import warm_up; warm_up()'

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

integration: .venv/.installed-dev
	$(MAKE) --jobs 3 --no-print-directory lanes $(TOOLS)
	$(BIN)/pytest -q -m integration -n 2 --dist loadfile

# Or each of pytest's workers would compile them.
lanes: .venv/.installed-tools
	$(BIN)/python -c 'import gymnasium; envs = gymnasium.make_vec("incident_env:IncidentResponseArray-v0", num_incidents=1); envs.reset(); envs.step([0])'

benchmarks: .venv/.installed
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/size.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/snapshots.py
	$(BIN)/python benchmarks/shell.py
	$(BIN)/python benchmarks/monitoring.py
	-$(BIN)/python benchmarks/cluster.py
	$(BIN)/python -m benchmarks.control_plane
	$(BIN)/python benchmarks/duds.py
	$(BIN)/python benchmarks/cluster_duds.py
	$(BIN)/python benchmarks/signals.py
	$(BIN)/python benchmarks/robustness.py
	$(BIN)/pip install --quiet minigrid
	$(BIN)/python benchmarks/batch.py
	$(BIN)/python benchmarks/sockets.py
	$(BIN)/python benchmarks/sockets.py --workers 2
	$(BIN)/python benchmarks/isolation.py
	$(BIN)/python benchmarks/silence.py
	$(BIN)/python benchmarks/soak.py
	$(BIN)/python benchmarks/collection.py
	$(BIN)/python benchmarks/learning.py
	$(BIN)/pip install --quiet --editable '.[aiops]'
	$(BIN)/python benchmarks/aiops_dataset.py
	$(BIN)/python benchmarks/aiops_rcaeval.py
	$(BIN)/python benchmarks/aiops_scenarios.py
	$(BIN)/python benchmarks/aiops_transfer.py
	$(BIN)/pip install --quiet playwright
	$(BIN)/python benchmarks/console.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

.venv/.installed-tools: pyproject.toml tests/integration/tools.txt | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[ray]' --requirement tests/integration/tools.txt
	touch $@

# OpenEnv is large and pins much, so its real client gets an environment of its own.
.venv/openenv/.installed: tests/integration/requirements.txt | $(BIN)/python
	$(PYTHON) -m venv .venv/openenv
	.venv/openenv/bin/pip install --quiet --requirement $<
	touch $@

# So does verifiers, which cannot be installed beside OpenEnv.
.venv/verifiers/.installed: examples/verifiers_recipe/requirements.txt | $(BIN)/python
	$(PYTHON) -m venv .venv/verifiers
	.venv/verifiers/bin/pip install --quiet --no-compile --requirement $<
	touch $@

# Inspect AI and skyrl-gym pin other versions too. They need our package, so theirs borrows what it can from ours.
SITE := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
.venv/adapters/.installed: examples/adapters/requirements.txt | .venv/.installed-tools
	$(PYTHON) -m venv .venv/adapters
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" > "$$(.venv/adapters/bin/python $(SITE))/borrowed.pth"
	.venv/adapters/bin/pip install --quiet --no-compile --requirement $<
	touch $@

# HolmesGPT brings the official Kubernetes client. The list leaves out what only its other providers and toolsets import.
.venv/holmes/.installed: tests/integration/holmes.txt examples/holmes/requirements.txt | $(BIN)/python
	$(PYTHON) -m venv --without-pip .venv/holmes
	$(BIN)/pip --python .venv/holmes/bin/python install --quiet --no-compile --no-deps $(addprefix --requirement ,$^)
	touch $@

# The real kubectl and control plane are conda-forge's. Without micromamba their tests are skipped, except in CI.
.venv/kubernetes/bin/kubectl: | $(BIN)/python
	! command -v micromamba || micromamba create --quiet --yes --prefix $(CURDIR)/.venv/kubernetes --channel conda-forge 'kubernetes-server=1.34' 'kubernetes-client=1.34' etcd

# So are stern and k9s, and the jq that HolmesGPT's tools call.
.venv/terminal-clients/bin/k9s: | $(BIN)/python
	! command -v micromamba || micromamba create --quiet --yes --prefix $(CURDIR)/.venv/terminal-clients --channel conda-forge 'stern=1.34' 'k9s=0.50' jq

# The real Prometheus is Debian's. It is unpacked and not installed, so that no service starts.
.venv/prometheus/usr/bin/prometheus: | $(BIN)/python
	mkdir -p .venv/prometheus
	-cd .venv/prometheus && apt-get download prometheus && dpkg-deb --extract prometheus_*.deb .

# So is the real Alertmanager. Its tests also need its templates in /usr/share, where .ci/run puts them.
.venv/alertmanager/usr/bin/prometheus-alertmanager: | $(BIN)/python
	mkdir -p .venv/alertmanager
	-cd .venv/alertmanager && apt-get download prometheus-alertmanager && dpkg-deb --extract prometheus-alertmanager_*.deb .

# Jaeger is conda-forge's, and so is logcli, which holds Loki's parser and engine.
.venv/monitoring/bin/logcli: | $(BIN)/python
	! command -v micromamba || micromamba create --quiet --yes --prefix $(CURDIR)/.venv/monitoring --channel conda-forge 'loki-logcli=3.5' 'jaeger=1.31'
