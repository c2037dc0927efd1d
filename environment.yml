# conda env create -f environment.yml && conda activate eegauth
name: eegauth
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - antropy>=0.2.1,<1
  - bokeh>=3.6,<4
  - edfio>=0.4,<1
  - holoviews>=1.21,<2
  - ipykernel>=6.29
  - jinja2>=3.1
  - joblib>=1.4,<2
  - jupyterlab>=4.4,<5
  - lazy-loader>=0.4
  - mne-base>=1.10,<2
  - mne-bids>=0.17,<1
  - nbconvert>=7.16,<8
  - numba>=0.61,<1
  - numpy>=2.0,<3
  - pandas>=2.2,<4
  - panel>=1.8,<2
  - papermill>=2.6,<3
  - platformdirs>=4
  - pooch>=1.8
  - pyarrow>=17
  - pymatreader>=1
  - pyriemann>=0.9,<1
  - python-dateutil>=2.9
  - pytorch-cpu>=2.6,<3
  - scikit-learn>=1.6,<2
  - scipy>=1.14,<2
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - EMD-signal>=1.6,<2  # PyEMD; not on conda-forge
      - .
