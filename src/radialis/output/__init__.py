"""Pictures and text for people and programs."""
