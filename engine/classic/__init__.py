"""The system of Jaderberg, Vedaldi and Zisserman, "Deep Features for Text Spotting" (2014). It needs torch."""
