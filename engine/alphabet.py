"""The characters that the built-in reader knows. Class 0 is the CTC blank, and class n is `ALPHABET[n - 1]`."""

import string

_ACCENTED = "àáâãäåăąāæçćčďđèéêëěęēėğìíîïīľłñńňòóôõöőøœřśšşșťțùúûüůűūýÿźżž"
ALPHABET = (
    " " + string.digits + string.ascii_letters + string.punctuation + _ACCENTED + _ACCENTED.upper() + "ßıİ€£¥°©®¿¡«»•§"
)
