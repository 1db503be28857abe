# The frameworks pin versions that the main venv doesn't have, so they get venvs of their own.
# Each also sees the main venv's packages, behind its own, which saves more copies of torch.
EXTRAS_frameworks := sb3,tianshou,torchrl,openspiel
EXTRAS_rllib := rllib
EXTRAS_agilerl := agilerl,openspiel
TOOLS_frameworks := jax supersuit ipykernel
# These run beside the newest gymnasium and pettingzoo, and beside the lowest, which AgileRL's venv has.
TOOL_TESTS := $(addprefix tests/frameworks/,test_openspiel.py test_supersuit.py test_jax.py)
PACKAGES_OF = $$($(1)/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

.PHONY: test-frameworks test-examples test-rllib test-agilerl test-lowest

.venv-%/.installed: tests/frameworks/constraints-%.txt $(INSTALLED)
	$(BIN)/python -m venv --clear --without-pip $(@D)
	echo "$(call PACKAGES_OF,$(VENV))" > "$(call PACKAGES_OF,$(@D))/main-venv.pth"
	$(@D)/bin/python -m pip install --quiet --no-compile --constraint $< --editable '.[$(EXTRAS_$*)]' $(TOOLS_$*)
	touch $@

test-frameworks: .venv-frameworks/.installed .venv-rllib/.installed .venv-agilerl/.installed .venv-lowest/.installed
	OMP_NUM_THREADS=1 $(MAKE) --jobs=2 test-lowest test-examples test-rllib test-agilerl

test-examples: .venv-frameworks/.installed
	$(<D)/bin/python -m pytest -q $(addprefix tests/frameworks/,test_sb3.py test_tianshou.py test_torchrl.py test_notebook.py) $(TOOL_TESTS)

test-rllib: .venv-rllib/.installed
	$(<D)/bin/python -m pytest -q tests/frameworks/test_rllib.py

test-agilerl: .venv-agilerl/.installed
	$(<D)/bin/python -m pytest -q tests/frameworks/test_agilerl.py $(TOOL_TESTS)

# Every dependency at the lowest version that pyproject.toml allows. PyPI's old torch is a CUDA build of several
# gigabytes, so a CPU build is taken from TORCH_INDEX, or from conda-forge where micromamba is installed.
LOWEST := $(shell sed -n '/^dependencies/,/^]/s/^ *"\([a-z-]*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)
LOWEST_TORCH := $(filter torch==%,$(LOWEST))

.venv-lowest/.installed: pyproject.toml
	rm -rf $(@D)
ifeq ($(TORCH_INDEX)$(shell command -v micromamba),)
	$(PYTHON) -m venv $(@D)
else ifdef TORCH_INDEX
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --index-url $(TORCH_INDEX) --no-deps $(LOWEST_TORCH)
else
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge python=3.11 pip $(subst torch=,pytorch-cpu,$(LOWEST_TORCH))
endif
	$(@D)/bin/python -m pip install --quiet --no-compile $(LOWEST) --editable '.[window]' pytest hypothesis 'httpx<0.28'
	touch $@

test-lowest: .venv-lowest/.installed
	$(<D)/bin/python -m pytest -q $(addprefix tests/,frameworks/test_lowest.py envs agents/networks \
		agents/tree_search/test_guided.py agents/order_and_chaos/test_solver.py evaluate/reports web train/test_command.py train/runs/test_faults.py)
