# For --software-deployment-method conda. The jobs import judgetrial itself from beside their scripts.
# The versions are those of pins.txt. Snakemake copies this file elsewhere, so it cannot refer to that one.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - ahocorasick-rs==1.0.3
      - aiohttp==3.14.5
      - detect-secrets==1.5.0
      - filelock==4.7.0
      - fonttools==4.69.1
      - httpx==0.29.0
      - jinja2==3.1.6
      - markupsafe==3.0.4
      - matplotlib==3.11.2
      - msgspec==0.23.0
      - numpy==2.4.6
      - openai==3.77.0
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - python-dotenv==1.2.5
      - pyyaml==6.0.5
      - regex==2026.12.32
      - scipy==1.17.1
      - snakemake==9.27.2
      - yarl==1.25.1
      # Matplotlib writes PNG files with it, and another version writes other bytes.
      - pillow==13.0.0
