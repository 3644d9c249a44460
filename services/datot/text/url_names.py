"""The names in a URL whose values must not be read, as automata that take one step a byte.

In a name, _ is a boundary: anything but a letter, or either end. So `key_` finds apiKey and key_2, but not keyword.
"""

from string import ascii_lowercase

import numpy as np

from datot.arrays import Array

_SECRET = """pass pw secret token sess sid_ key_ keyid auth_ authoriz authent oauth bearer jwt cred sig_ signature
    nonce csrf xsrf saml ticket_ cookie hash hmac _otp _pin_ code_ _state_ _p_ _k_ verif confirm invite reset
    _tok_ tkn totp _mfa_ _psk_ assertion _mdp_ senha parol_ kennwort contrase _clave_"""
_PERSONAL = """mail login _user _u_ uid_ uname account _phone _tel_ addr _to_ _cc_ _bcc_ _ssn_
    firstname first_name _fname_ lastname last_name _lname_ fullname full_name surname given_name family_name
    _usr_ _nick_ nickname recipient _sender_ correo _dob_ birthda _iban_ _cvv_ _cvc_"""
_TRACKING = """_utm clid _ref_ refer _source_ _src_ campaign cmp _trk tracking _mc_ _ga_ _gl_ _gi_ _spm_ igsh _from_
    _share _aff_ affil _feature_ _smid_ _smtyp_ _ocid_ _ncid_ _mbid_ _cid_ _hs _pk_ _mtm_ _mkt_ openstat _si_ _sk_
    _mod_ _module pgtype clicksource contentcollection contentplacement _rref_"""
_PRESENTATION = "_sort _order_ _orderby_ _dir_ _format_ _lang_ _locale_ _hl_ _ie_ _oe_ callback _flav_ _action_ _v_"
# A path segment that ends in one of these introduces a secret, as in /reset-password/<this>.
_INTRODUCING = """token_ tokens_ password_ passwd_ _pass_ _pwd_ secret_ session_ sessions_ sessionid_ _session_id_ _sid_
    _key_ apikey_ _auth_ _login_ _reset_ _verify_ _confirm_ _activate_ _invite_ _unsubscribe_
    sessid_ _sess_ _pw_ passcode_ passphrase_ _otp_ _jwt_ _bearer_ accesskey_ secretkey_ _magic_link_"""
# Before a colon, as in /password:<this>, these do so too.
_LABELS = "_user_ username_ userid_ _uid_ _email_ _pin_ _authorization_ _cookie_"
# After the word "at", these show an e-mail address that is spelt out.
_DOMAINS = "_dot_ _com_ _org_ _net_ _edu_ _gov_ _co_uk_ _ru_"

BOUNDARY = 0
FOUND = 1  # the state, never left, of having read a name
SYMBOLS = np.array([ascii_lowercase.find(chr(byte).lower()) + 1 if byte < 128 else 0 for byte in range(256)])


def _automaton(*lists: str) -> Array:
    """Aho and Corasick's table of state × symbol. A state is the longest start of a name that has just been read."""
    names = tuple(" ".join(lists).split())
    starts = sorted({name[:length] for name in names for length in range(1, len(name))}, key=lambda s: (len(s), s))
    states = {"": 0} | {start: state for state, start in enumerate(starts, FOUND + 1)} | dict.fromkeys(names, FOUND)
    table = np.zeros((len(starts) + 2, 27), np.int16)
    table[FOUND] = FOUND
    fallbacks = {"": 0}
    for start in ["", *starts]:
        if start in fallbacks and states[start] != FOUND:
            row = table[fallbacks[start]].tolist()
            for symbol, letter in enumerate("_" + ascii_lowercase):
                if start + letter in states and row[symbol] != FOUND:
                    fallbacks[start + letter], row[symbol] = row[symbol], states[start + letter]
            table[states[start]] = row
    return table


UNREAD_KEYS = _automaton(_SECRET, _PERSONAL, _TRACKING, _PRESENTATION)
BEFORE_SECRETS = _automaton(_INTRODUCING)
SECRET_LABELS = _automaton(_INTRODUCING, _LABELS)
DOMAINS = _automaton(_DOMAINS)
