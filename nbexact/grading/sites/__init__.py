"""Course sites. Each has a module whose `Site` reads the download and fills in the upload."""
