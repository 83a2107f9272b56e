"""All patches, and the cuts that are made before a solve."""
