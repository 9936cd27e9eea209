"""Every method by name, in the order of the Plugins menu."""

from collections.abc import Iterator, Mapping

import napari_fuzzy

from .method import Method

_CLASS_NAMES = {
    "brain_tissue": "BrainTissue",
    "skin_lesion": "SkinLesion",
    "fuzzy_random_walker": "FuzzyRandomWalker",
    "random_walker": "RandomWalker",
    "sifcm": "SIFCM",
    "sifcm_cityblock": "SIFCMCityblock",
    "dct_lnlfcm": "DCTLNLFCM",
    "lnlfcm": "LNLFCM",
    "tifcm": "TIFCM",
    "fcm": "FCM",
    "sfcm": "SFCM",
    "ifcm": "IFCM",
    "ifcm_sigma": "IFCMSigma",
    "kmeans": "KMeans",
    "fcm_s": "FCMS",
    "enfcm": "EnFCM",
    "fgfcm": "FGFCM",
    "flicm": "FLICM",
    "kwflicm": "KWFLICM",
    "nlfcm": "NLFCM",
}


class _Methods(Mapping[str, type[Method]]):
    """Imports a method when it is asked for, so that the command starts quickly."""

    def __getitem__(self, name: str) -> type[Method]:
        return getattr(napari_fuzzy, _CLASS_NAMES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASS_NAMES)

    def __len__(self) -> int:
        return len(_CLASS_NAMES)


METHODS: Mapping[str, type[Method]] = _Methods()
