import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from jointdx.signal.windows import moving_mean


@pytest.mark.parametrize("reach", [0, 1, 2, 3, 4, 15, 16, 31, 70])
def test_the_moving_mean_is_scipys_with_mirrored_ends(reach):
    signal = np.random.default_rng(reach).normal(size=(2, 3, 50)).astype(np.float32)
    means = moving_mean(signal, reach=reach)
    assert means.dtype == np.float32
    np.testing.assert_allclose(means, uniform_filter1d(signal, 2 * reach + 1, mode="reflect"), atol=1e-6)
