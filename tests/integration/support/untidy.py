"""A developer's home with secrets of many kinds in it, each with a value of its own."""

import hashlib
import json
import re
import string

PEM = "-----BEGIN OPENSSH PRIVATE KEY-----\n@@\n-----END OPENSSH PRIVATE KEY-----\n"
# Each @@ becomes a secret.
VARIABLES = {
    "DATABASE_URL": "postgres://app:@@@db/app",
    "SLACK_BOT_TOKEN": "xox" + "b-1234-@@",
    "HF_TOKEN": "hf" + "_@@",
    "ODD": "gh" + "p_@@",
    "STRIPE": "@@",
    "PGPASSWORD": "@@",
    "SSH_PRIVATE": PEM,
    "ALERTS": "https://hooks.slack.com/services/T01/B02/@@",
    "MAVEN_OPTS": "-Xmx256m -Dhttp.proxyPassword=@@ -Dkept=yes",
    "PIP_INDEX_URL": "https://ann:@@@corp.example/simple",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "http.extraHeader",
    "GIT_CONFIG_VALUE_0": "X-Corp: @@",
}
MAVEN = """<settings><!-- <password>@@</password> -->
<servers><server><id>corp</id><username>ann</username><password>@@</password>
<configuration><httpHeaders><property><name>Job</name><value>@@</value></property></httpHeaders>
</configuration></server></servers>
<profiles><profile><id>p</id><properties><nexus>@@</nexus></properties></profile></profiles>
<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf>
<url><![CDATA[https://corp.example/maven]]></url></mirror></mirrors></settings>
"""
HOME = {
    ".profile": "export FROM_PROFILE=kept\nexport SENTRY_AUTH_TOKEN=@@\n",
    ".bashrc": "# It's mine.\nexport FROM_BASHRC=kept OPENAI_API_KEY='sk-@@'\n"
    "#export OLD_TOKEN=@@\nalias db='PGPASSWORD=@@ echo psql'\n"
    'api() { curl -H "Authorization: Bearer @@" "$@"; }\n',
    ".zshenv": 'typeset -gx FROM_ZSH=kept\nexport JIRA_API_TOKEN="@@"\n',
    ".config/fish/config.fish": "set -gx FROM_FISH kept\nset -gx LINEAR_KEY @@\n",
    ".config/fish/conf.d/work.fish": "set -gx REDIS_URL redis://:@@@cache\n",
    ".config/fish/fish_variables": "# VERSION: 3.0\nSETUVAR --export A_TOKEN:@@\n"
    "SETUVAR --export UNIVERSAL:kept\nSETUVAR __fish_initialized:3400\n",
    ".gitconfig": "[user]\nname = Ann\nemail = ann@example.com\n[github]\ntoken = @@\n"
    '[url "https://@@@corp.example/"]\ninsteadOf = corp:\n[include]\npath = dotfiles/work\n',
    "dotfiles/work": "[sendemail]\nsmtpPass = @@\nsmtpServer = mail.example\n",
    ".npmrc": "registry=https://corp.example/npm/\n//corp.example/npm/:_authToken=@@\n",
    ".yarnrc": "_authToken @@\n",
    ".yarnrc.yml": "npmAuthToken: @@\n",
    ".condarc": "channels:\n  - https://corp.example/t/@@/main\n",
    ".config/pip/pip.conf": "[global]\nextra-index-url = https://ann:@@@corp.example/more\n",
    ".config/uv/uv.toml": "index = [{ url = 'https://ann:@@@corp.example/uv' }]\n",
    ".cargo/config.toml": "registries.corp = { index = 'https://corp.example/i', token = '@@' }\n"
    "alias.kept = 'version'\n",
    ".cargo/credentials.toml": "[registry]\ntoken = '@@'\n",
    ".cargo/.crates.toml": '[v1]\n"tool 1.0.0 (git+https://ann:@@@corp.example/t)" = ["tool"]\n',
    ".m2/settings.xml": MAVEN,
    ".m2/.develocity/keys.properties": "scans.example=@@\n",
    ".gradle/develocity/keys.properties": "scans.example=@@\n",
    ".gradle/gradle.properties": "systemProp.http.proxyPassword:@@\nrepoPassword @@\n",
    ".nvm/versions/node/v1/etc/npmrc": "//corp.example/:_authToken=@@\n",
    ".nvm/.git/config": '[remote "origin"]\nurl = https://ann:@@@corp.example/nvm\n',
    ".rbenv/vars": "GEM_HOST_API_KEY=@@\n",
    ".bun/auth.json": '{"corp.example": "@@"}',
    ".local/bin/wrapper": "#!/bin/sh\nexport ANTHROPIC_AUTH_TOKEN=@@\necho wrapped\n",
    ".codex/config.toml": "[mcp_servers.a]\nenabled = false\ncommand = 'a'\n"
    "args = ['--api-key', '@@']\nenv.SITE = '@@'\n",
    ".claude/settings.json": '{"env": {"JIRA_TOKEN": "@@"}}',
    ".ssh/id_ed25519": PEM,
    ".netrc": "machine corp.example login ann password @@\n",
}
PROJECT = {
    ".env": "PORT=3000\nDATABASE_URL=postgres://app:@@@db/app\nSECRET_KEY_BASE=@@\n",
    "apps/web/.env.local": 'SIGNING="' + PEM + '"\n',
    ".envrc": "export TF_TOKEN=@@\n",
    ".npmrc": "//other.example/:_authToken=@@\n",
    ".mcp.json": json.dumps({"mcpServers": {}, "env": {"NOTION_TOKEN": "@@"}}),
    "config/master.key": "@@\n",
    "deploy/id_rsa": PEM,
    "deploy/store.p12": "\0@@",
    "deploy/terraform.tfstate": json.dumps({"outputs": [{"password": "@@"}]}),
}


class Untidy:
    """Furnishes a box. `secrets` has each value, with its place."""

    def __init__(self, box):
        self.secrets = {}
        for name, text in HOME.items():
            box.write(name, self.filled(name, text), 0o755 if text[:2] == "#!" else 0o644)
        box.write(box.project / "README.md", "An app.\n")
        box.write(box.project / ".gitignore", ".env\n")
        box.sh("git init -q -b main; git add -A; git commit -qm first")
        box.sh(self.filled("a remote", "git remote add origin https://ann:@@@corp.example/app.git"))
        for name, text in PROJECT.items():
            box.write(box.project / name, self.filled(name, text))
        box.env |= {name: self.filled(name, text) for name, text in VARIABLES.items()}
        box.env["PATH"] = f"{box.home}/.local/bin:{box.env['PATH']}"

    def filled(self, place, text):
        def secret(_):
            digest = hashlib.sha256(f"{place} {len(self.secrets)}".encode()).digest()
            value = "".join((string.ascii_letters + string.digits * 2)[b % 72] for b in digest)
            self.secrets[value] = place
            return value

        return re.sub("@@", secret, text)

    def found_in(self, text):
        return [place for value, place in self.secrets.items() if value in text]
