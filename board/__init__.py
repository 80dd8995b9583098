"""What differs between boards, as data.

profile = shipped_profile("pi4")  # or "simulator"
Door(profile.door, site_folder)

`Profile` and its sections check themselves, so they can also be sections of a settings file.
"""

from board.profile import Overhead, Profile, shipped_profile

__all__ = ["Overhead", "Profile", "shipped_profile"]
