package cli

import "github.com/spf13/cobra"

func (a *app) followCommand() *cobra.Command { return &cobra.Command{Use: "follow", Hidden: true} }

func (a *app) contextCommand() *cobra.Command { return &cobra.Command{Use: "context", Hidden: true} }
