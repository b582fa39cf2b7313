"""moto, behind a proxy that adds the parts of AWS's behaviour that it lacks."""

import os
from pathlib import Path

# moto reads these as it is imported, so they are set before any module of this package loads.
os.environ.update(
    # Four images in place of a thousand make a fresh account cost milliseconds.
    MOTO_AMIS_PATH=str(Path(__file__).with_name("images.json")),
    MOTO_DISABLE_GLOBAL_CORS="true",
    MOTO_S3_ALLOW_CROSSACCOUNT_ACCESS="false",
    MOTO_ENABLE_AMI_VALIDATION="true",
    MOTO_ENABLE_KEYPAIR_VALIDATION="true",
    MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION="true",
)
