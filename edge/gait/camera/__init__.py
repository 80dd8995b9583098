"""The gait template of a camera: phasors, mean silhouette and joint motion."""
