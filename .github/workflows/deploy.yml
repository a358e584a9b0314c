name: Deploy

on:
  workflow_call:
    inputs:
      stage:
        description: dev or prod, which is also the name of the GitHub environment
        type: string
        required: true

jobs:
  deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment:
      name: ${{ inputs.stage }}
      url: ${{ steps.deploy.outputs.url }}
    concurrency: deploy-${{ inputs.stage }}
    permissions:
      contents: read
      id-token: write
    defaults:
      run:
        shell: bash
    env:
      STACK: tocsin-${{ inputs.stage }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - run: make synth
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_DEPLOY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Deploy
        id: deploy
        run: |
          cdk deploy "$STACK" --app cdk.out --require-approval never --no-notices \
            --outputs-file outputs.json
          jq --raw-output '.[env.STACK] | "url=\(.TocsinConsoleUrl)\nkey=\(.TocsinOperatorKeyArn)"' \
            outputs.json >> "$GITHUB_OUTPUT"
      - name: Smoke test
        env:
          TOCSIN_URL: ${{ steps.deploy.outputs.url }}
          KEY_ARN: ${{ steps.deploy.outputs.key }}
        run: |
          TOCSIN_TOKEN=$(aws secretsmanager get-secret-value --secret-id "$KEY_ARN" \
            --query SecretString --output text)
          echo "::add-mask::$TOCSIN_TOKEN"
          export TOCSIN_TOKEN
          .venv/bin/tocsin smoke
