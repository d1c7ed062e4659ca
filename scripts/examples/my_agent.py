"""Gaze control through Gymnasium: python scripts/examples/my_agent.py [FRAMES]"""

import sys

import gymnasium
import numpy as np

frames = int(sys.argv[1]) if sys.argv[1:] else None
with gymnasium.make("gazeslam.environment:Gaze-v0", scenario="room", frames=frames) as environment:
    observation, info = environment.reset(seed=0)
    total_reward, done = 0.0, False
    while not done:
        # Your policy goes here. This one turns to the sector with the most landmarks worth finding again.
        old = observation["landmarks"][2]
        pan = (old.argmax() + 0.5) / len(old) * 2 - 1 if old.any() else 0.0
        observation, reward, terminated, truncated, info = environment.step(np.array([pan, 0], np.float32))
        total_reward, done = total_reward + float(reward), terminated or truncated
print(f"return {total_reward:.2f}, ATE {info['metrics']['ate_rmse_m']:.3f} m")
