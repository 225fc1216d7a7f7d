"""The methods of Roma et al. (2010) and Wan et al. (2001), as published. No default uses them."""
