import os
from urllib.parse import urlsplit

import firn

database = urlsplit(os.environ["FIRNTEST_POSTGRES"])

FIRN = firn.connect(os.environ["FIRN_SERVERS"], token="a secret", timeout=60)
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": database.hostname,
        "PORT": database.port,
        "USER": database.username,
        "NAME": database.path[1:],
    }
}
INSTALLED_APPS = ["shop"]
SECRET_KEY = "for tests"
