"""Flash lidars on serial ports."""

from hal.lidar.driver import MODELS
from hal.lidar.frame import RangeFrame
from hal.lidar.live import LiveLidar, open_lidar

__all__ = ["MODELS", "LiveLidar", "RangeFrame", "open_lidar"]
