"""Keep a setup or a check, which run code that an agent wrote, from what is the operator's."""
