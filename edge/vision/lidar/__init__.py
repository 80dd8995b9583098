"""From a lidar's frames to the floor, and to skeletons that stand on it."""
