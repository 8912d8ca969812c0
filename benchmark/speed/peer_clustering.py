"""Time minigng on the samples in a .npy file, in the peers' own environment: SAMPLES NODES."""

import json
import sys
import time

import numpy as np
from minigng import MiniGNG

if __name__ == "__main__":
    samples, gas = np.load(sys.argv[1]), MiniGNG(n_epochs=1, max_units=int(sys.argv[2]))
    began = time.perf_counter()
    gas.fit(samples)
    print(json.dumps(time.perf_counter() - began))
