# The frameworks pin versions that the main venv doesn't have, so they get two venvs of their own.
# Each also sees the main venv's packages, behind its own, which saves two more copies of torch.
EXTRAS_frameworks := sb3,tianshou,torchrl
EXTRAS_rllib := rllib
PACKAGES_OF = $$($(1)/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

.PHONY: test-frameworks

.venv-%/.installed: tests/frameworks/constraints-%.txt $(INSTALLED)
	$(BIN)/python -m venv --clear --without-pip $(@D)
	echo "$(call PACKAGES_OF,$(VENV))" > "$(call PACKAGES_OF,$(@D))/main-venv.pth"
	$(@D)/bin/python -m pip install --quiet --no-compile --constraint $< --editable '.[$(EXTRAS_$*)]'
	touch $@

test-frameworks: .venv-frameworks/.installed .venv-rllib/.installed
	.venv-rllib/bin/python -m pytest -q tests/envs tests/frameworks/test_oldest.py
	.venv-frameworks/bin/python -m pytest -q tests/frameworks/test_sb3.py tests/frameworks/test_tianshou.py tests/frameworks/test_torchrl.py
	.venv-rllib/bin/python -m pytest -q tests/frameworks/test_rllib.py
