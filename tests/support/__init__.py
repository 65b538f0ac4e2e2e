# SPDX-License-Identifier: MIT
"""What the fixtures in conftest.py are made of."""
