name: Tools
description: Python, Node and the CDK command
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
    - uses: actions/setup-node@v6
      with:
        node-version: 24
    - run: npm install --global aws-cdk@2.1149.0
      shell: bash
