"""From 3D skeletons, of the lidar or of a marker file, to a gait template."""
