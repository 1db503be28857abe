# The frameworks pin versions that the main venv doesn't have, so they get two venvs of their own.
# Each also sees the main venv's packages, behind its own, which saves two more copies of torch.
EXTRAS_frameworks := sb3,tianshou,torchrl
EXTRAS_rllib := rllib
PACKAGES_OF = $$($(1)/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

.PHONY: test-frameworks test-examples test-rllib test-oldest

.venv-%/.installed: tests/frameworks/constraints-%.txt $(INSTALLED)
	$(BIN)/python -m venv --clear --without-pip $(@D)
	echo "$(call PACKAGES_OF,$(VENV))" > "$(call PACKAGES_OF,$(@D))/main-venv.pth"
	$(@D)/bin/python -m pip install --quiet --no-compile --constraint $< --editable '.[$(EXTRAS_$*)]'
	touch $@

test-frameworks: .venv-frameworks/.installed .venv-rllib/.installed
	OMP_NUM_THREADS=1 $(MAKE) --jobs=2 test-examples test-rllib test-oldest

test-examples: .venv-frameworks/.installed
	$(<D)/bin/python -m pytest -q $(addprefix tests/frameworks/,test_sb3.py test_tianshou.py test_torchrl.py)

test-rllib: .venv-rllib/.installed
	$(<D)/bin/python -m pytest -q tests/frameworks/test_rllib.py

test-oldest: .venv-rllib/.installed
	$(<D)/bin/python -m pytest -q tests/envs tests/frameworks/test_oldest.py
