"""Transcription and evaluation on many machines, with Ray Data. Run it as `python -m whisper_static.ray`."""
