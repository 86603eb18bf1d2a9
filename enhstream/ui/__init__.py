"""The web server, the console, the editor and their pages."""
