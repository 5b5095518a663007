"""The 62-way character classifiers of Wang and Zhang's report, on Chars74K."""
