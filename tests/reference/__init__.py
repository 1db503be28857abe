"""Both games again, slow and plain, for the kernels to be compared with. Nothing here imports chaoszoo."""

from reference.noise_and_spiral import NoiseAndSpiral
from reference.order_and_chaos import OrderAndChaos

REFERENCES = {"order_and_chaos": OrderAndChaos, "noise_and_spiral": NoiseAndSpiral}
