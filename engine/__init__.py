"""Pixels in, words out. Nothing here knows of video, time or SQL."""
