"""Decoding and encoding: files, folders, cameras and URLs in, pictures and videos out."""
