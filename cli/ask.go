package cli

import "github.com/spf13/cobra"

func (a *app) askCommand() *cobra.Command { return &cobra.Command{Use: "ask", Hidden: true} }
